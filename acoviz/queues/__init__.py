"""The one model of what is in flight: operations, their ages, and what a wait finishes."""
