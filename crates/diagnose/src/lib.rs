//! Causes, headroom, remedies and what-ifs.
