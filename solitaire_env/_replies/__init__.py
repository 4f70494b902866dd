"""Reading a language model's reply: its answer, and the move that this names."""
