"""What every folder needs and none owns: settings, names, wording, arrays and progress."""
