"""The one judge of which paths, lanes and addresses can occur."""
