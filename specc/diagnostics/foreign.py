"""Other libraries' exceptions, cut down to what helps a user."""

import re

_LONGEST = 400


def first_sentence(failure: BaseException) -> str:
    """The gist of an exception, without Keras's and TensorFlow's wrapping and lists of arguments."""
    text = str(failure)
    if emphasised := re.findall(r"\x1b\[1m(.*?)(?:\x1b\[0m|$)", text, re.DOTALL):
        text = emphasised[-1]
    text = text.rpartition("Error encountered:")[2].split("Arguments received by")[0]
    text = re.sub(r" for '\{\{node .*?\}\}.*? with input shapes", " for shapes", text, flags=re.DOTALL)
    text = " ".join(re.sub(r"\{\{function_node .*?\}\}", "", text).split()) or type(failure).__name__
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
