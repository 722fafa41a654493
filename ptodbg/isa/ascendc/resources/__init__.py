"""What a kernel takes and gives back: on-chip buffers, queues and event ids."""
