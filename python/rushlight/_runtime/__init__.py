"""The running process and the installation."""
