"""What editors and the REPL share: completion, navigation and formatting, all fed by the parser and checker."""
