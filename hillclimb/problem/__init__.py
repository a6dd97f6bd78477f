"""Settings, cases and other tools' formats, read into one `Problem`."""
