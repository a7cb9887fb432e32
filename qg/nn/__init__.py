"""The parts that T5, BART and BERT share: one attention, one block, and the layers under them."""
