from .codec import unknown_of as unknown_of
