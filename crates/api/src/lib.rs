//! The custom resources, which are also the JSON of the command line.
