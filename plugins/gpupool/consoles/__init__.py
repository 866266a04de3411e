"""What the projects for AWX and Semaphore share."""
