"""Read seed files, directories and hub data sets as streams of records."""
