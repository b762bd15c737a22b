"""`python -m retina_monai`, which is how `torchrun` starts the command."""

from retina_monai.cli import main

if __name__ == "__main__":
    main()
