"""The pool in Semaphore, as a project to import."""
