"""What the plugins share. Each imports from here before it imports the bulk of the core."""

from .bytecode import keep_bytecode

keep_bytecode()
