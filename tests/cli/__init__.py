"""Tests of the darter command."""
