"""The microcontroller runtime, on an emulated Cortex-M4."""
