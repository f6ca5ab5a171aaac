"""The syntax tree: what a cell says, before any name is looked up. Every part keeps its place in the text.

Its nodes are named tuples, which are several times quicker to define and to make than frozen dataclasses.
"""

from bayesmagic.language.syntax.cell import *  # noqa: F403
from bayesmagic.language.syntax.decisions import *  # noqa: F403
from bayesmagic.language.syntax.definitions import *  # noqa: F403
from bayesmagic.language.syntax.questions import *  # noqa: F403
from bayesmagic.language.syntax.settings import *  # noqa: F403
from bayesmagic.language.syntax.terms import *  # noqa: F403
