"""What is learnt: how a target is read, split, predicted and scored."""
