"""`python -m uwbench`, which is also how `torchrun` starts training."""

from uwbench.cli import main

main(prog_name="uwbench")
