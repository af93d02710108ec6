"""The pictures that Python draws."""
