"""The underwater simulator of "Model-Based Underwater Image Simulation and Learning-Based Underwater Image
Enhancement Method". Equation numbers in this package are that paper's."""
