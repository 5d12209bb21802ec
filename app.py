"""The demo, as Hugging Face Spaces and `make demo` start it."""

from uwbench.demo import launch

if __name__ == "__main__":
    launch()
