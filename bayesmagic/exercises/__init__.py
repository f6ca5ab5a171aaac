"""The command that writes students' notebooks from a folder of solutions."""
