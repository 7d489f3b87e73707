"""Tests on the real models in the folder that DARTER_SHARED names."""
