"""The worker process, its schedule, and the model put to use."""
