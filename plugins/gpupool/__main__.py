"""python -m gpupool"""

from .cli.main import main

main()
