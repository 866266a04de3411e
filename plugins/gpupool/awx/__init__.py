"""The pool in AWX, as configuration as code."""
