"""What there is to say about a debate: the verdict, the story, clouds and answers."""
