"""The microcontroller runtime, on emulated boards."""
