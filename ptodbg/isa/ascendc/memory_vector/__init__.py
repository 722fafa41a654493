"""The vector calls that work from UB to UB, on LocalTensors."""
