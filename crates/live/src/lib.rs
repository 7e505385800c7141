//! Lists and watches a cluster into the model.
