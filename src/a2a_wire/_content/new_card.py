from ..cards._building import new_card as new_card
