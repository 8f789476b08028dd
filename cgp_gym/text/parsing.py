"""Reading a program that was printed or typed. Python's `ast` parses it, and nothing is executed."""

import ast
import io
import textwrap
import tokenize
import warnings
from collections.abc import Mapping, Sequence

from cgp_gym.text.expression import STEP, Expression, op, substitute
from cgp_gym.text.formulas import Terms
from cgp_gym.text.translating import CLOCK, TextError, Translator, listed, nearest

MAX_CHARACTERS = 100_000
MAX_DEPTH = 100
MAX_PARTS = 20_000


def parse_text(
    text: str, inputs: Mapping[str, str], calls: Mapping[str, int], choices: Sequence[Sequence[str]]
) -> tuple[Terms, dict[str, str]]:
    """The terms in an order to run in, and the symbol of each output by name.

    Args:
        inputs: The symbol of each input, by name.
        calls: The number of arguments of each further function, by name.
        choices: Lists of outputs' names. The text must set all of one list.
    """
    if not isinstance(text, str):
        raise ValueError(f"A program's text must be a string, but got {text!r:.80}. Read a file first.")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"The text has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}. Shorten it."
        )
    lines = textwrap.dedent("\n".join(text.removeprefix("\ufeff").splitlines())).split("\n")
    try:
        tree = _syntax_tree(lines)
        reader = _Reader(inputs, calls)
        reader.block(tree.body)
        return reader.finished(tree, choices)
    except TextError as error:
        shown = lines[min(error.line, len(lines)) - 1].strip()
        raise ValueError(f"Line {error.line}, {shown!r:.80}: {error}") from None


def _syntax_tree(lines: list[str]) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source, quoted = _without_quotes(lines)
            tree = ast.parse(source)
    except SyntaxError as error:
        raise TextError(
            error.lineno or 1, f"{error.msg}. Write lines such as name = formula, and start notes with #."
        ) from None
    except (RecursionError, MemoryError):
        raise ValueError(
            f"The text is nested deeper than the limit of {MAX_DEPTH}. Name its parts."
        ) from None
    waiting, count = [(statement, 1) for statement in tree.body], 0
    while waiting:
        node, depth = waiting.pop()
        if (count := count + 1) > MAX_PARTS:
            raise ValueError(
                f"The text has more than the limit of {MAX_PARTS:,} words and signs. Shorten it."
            )
        if depth > MAX_DEPTH:
            raise TextError(
                node.lineno, f"it is nested deeper than the limit of {MAX_DEPTH}. Name its parts."
            )
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, CLOCK if node.id == STEP else node.id)
        waiting += [(c, depth + 1) for c in ast.iter_child_nodes(node) if isinstance(c, ast.stmt | ast.expr)]  # type: ignore[misc]
    return tree


def _without_quotes(lines: list[str]) -> tuple[str, dict[str, str]]:
    """Puts an identifier in the place of each name in quotes, since Python cannot assign to those."""
    quoted: dict[str, str] = {}
    lines, source = list(lines), "\n".join(lines)
    if "\0" in source:
        raise ValueError("This is not plain text, or was read in the wrong encoding. Save it as UTF-8.")
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    except tokenize.TokenError:
        return source, quoted
    for kind, string, (row, begin), (last_row, end), _ in reversed(tokens):
        if kind == tokenize.STRING and string[0] in "'\"" and row == last_row:
            quoted[stand_in := f"__quoted_{len(quoted)}"] = ast.literal_eval(string)
            lines[row - 1] = lines[row - 1][:begin] + stand_in + lines[row - 1][end:]
    return "\n".join(lines), quoted


class _Reader(Translator):
    """Follows the statements. Each assignment makes a new term, so a name may be set again."""

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets, value):
                    self._assign(targets, self.value(value))
                case ast.AugAssign(ast.Name(name)) if name not in {*self.lines, *self.inputs, CLOCK}:
                    raise TextError(
                        statement.lineno,
                        f"{name!r} is not set above. For a sum over steps, add to previous({name}).",
                    )
                case ast.AugAssign(target, sign, value):
                    self._assign(
                        [target], self.value(ast.copy_location(ast.BinOp(target, sign, value), statement))
                    )
                case ast.If(test, then, otherwise):
                    self._branch(self.named(op("if", self.test(test), 1.0, -1.0)), then, otherwise)
                case _:
                    raise TextError(
                        statement.lineno, "only name = formula, and if with else, can stand on a line."
                    )

    def _assign(self, targets: list[ast.expr], value: Expression) -> None:
        symbol = self.term(value)
        for target in targets:
            if (name := self.name_of(target)) is None:
                raise TextError(target.lineno, "only a name can be set. Give each its own line.")
            if name == CLOCK:
                raise TextError(
                    target.lineno, "step counts the steps, and cannot be set. Choose another name."
                )
            if name in self.inputs:
                raise TextError(
                    target.lineno, f"{name!r} is an input, and cannot be set. Choose another name."
                )
            self.variables[name] = symbol
            self.lines[name] = target.lineno

    def _branch(self, sign: Expression, then: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        before = dict(self.variables)
        self.block(then)
        first, self.variables = self.variables, before
        self.block(otherwise)
        second, self.variables = self.variables, {}
        for name in filter(second.__contains__, first):
            choice = op("if", op(">", sign, 0.0), first[name], second[name])
            self.variables[name] = first[name] if first[name] == second[name] else self.term(choice)

    def finished(self, tree: ast.Module, choices: Sequence[Sequence[str]]) -> tuple[Terms, dict[str, str]]:
        pasts: Terms = {f"past {name}": self.symbol(name, line) for name, line in self.pasts.items()}
        terms = {symbol: substitute(value, pasts) for symbol, value in self.terms.items()}
        for outputs in choices:
            if all(name in self.variables for name in outputs):
                others = [n for names in choices for n in names if n not in outputs and n in self.lines]
                for name in (name for name in others if name not in self.used):
                    raise TextError(
                        self.lines[name],
                        f"{name!r} has no effect beside {listed(outputs)}. Keep one or the other.",
                    )
                return terms, {name: self.variables[name] for name in outputs}
        missing = [name for name in choices[0] if name not in self.variables]
        names = listed(choices[0])
        for name, line in self.lines.items():
            if name not in self.variables and any(name in outputs for outputs in choices):
                raise TextError(line, f"{name!r} is not set in every case. Add an else.")
            if name not in self.used and name not in choices[0]:
                raise TextError(
                    line, f"{name!r} is no output. {nearest(name, missing)} The outputs are {names}."
                )
        raise ValueError(
            f"The text does not set {missing[0]}. Add a line such as {missing[0]} = 0 for each of {names}."
        )
