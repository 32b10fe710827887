"""The model of the hardware's queues that programs are run against."""
