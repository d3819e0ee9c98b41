"""Checks the types in a rule's syntax tree, and rebuilds the tree from the few forms that the language allows.

Only a rebuilt tree is ever evaluated, so nothing else of Python can reach the evaluator. A dotted path becomes a single
name, so no attribute is ever looked up.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..schema.sections import SchemaError, suggest
from ..schema.variables import MAX_INT, Variable, format_literal
from .evaluation import ARITHMETIC_OPERATORS, MEMBERSHIP_OPERATORS, ORDER_OPERATORS, UNARY_OPERATORS

MAX_DIE_SIDES = 1000
MAX_QUOTED_LENGTH = 80
"""The most characters of a rule that an error message repeats."""

FUNCTIONS = ("roll", "min", "max", "abs", "count", "has")
RESERVED_WORDS = ("true", "false")

ValueType = Literal["bool", "int", "real", "enum", "set"]
NUMBER_TYPES: tuple[ValueType, ...] = ("int", "real")

_TYPE_DESCRIPTIONS = {
    "bool": "true or false",
    "int": "a whole number",
    "real": "a fraction",
    "enum": "a word",
    "set": "a set",
}


@dataclass(frozen=True)
class TypedNode:
    """A checked syntax tree, and the type of the value that it gives."""

    tree: ast.expr
    type: ValueType
    choices: tuple[str, ...] = ()
    """The words that an enum may be, or that a set may hold."""

    @property
    def is_literal(self) -> bool:
        """Returns whether the value is written out in the rule."""
        return isinstance(self.tree, ast.Constant)


class TypeChecker:
    """Checks syntax trees against a world's variables. Each method raises SchemaError for a tree that is wrong."""

    def __init__(self, variables: Mapping[str, Variable], allow_dice: bool) -> None:
        self._variables = variables
        self._allow_dice = allow_dice

    def require(self, node: ast.expr, *allowed_types: ValueType) -> TypedNode:
        """Checks an expression, which must have one of these types."""
        typed = self.check(node)
        _require_type(node, typed, allowed_types)
        return typed

    def check(self, node: ast.expr) -> TypedNode:
        """Checks an expression of any type."""
        path = _dotted_path(node)
        match node:
            case ast.Constant(value=bool()):
                return TypedNode(node, "bool")
            case ast.Constant(value=int() | float() as number):
                return _check_number(node, number)
            case ast.Constant(value=str() as word):
                return TypedNode(node, "enum", (word,))
            case ast.Name(id="true" | "false" as word):
                return TypedNode(ast.Constant(word == "true"), "bool")
            case ast.Name() | ast.Attribute() if path:
                return self._check_variable(path)
            case ast.List(elts=items) | ast.Tuple(elts=items) if all(_is_quoted_word(item) for item in items):
                words = tuple(sorted({ast.literal_eval(item) for item in items}))
                return TypedNode(ast.Constant(words), "set", words)  # type: ignore[arg-type]
            case ast.BoolOp():
                operands = [self.require(operand, "bool").tree for operand in node.values]
                return TypedNode(ast.BoolOp(node.op, operands), "bool")
            case ast.UnaryOp() if type(node.op) in UNARY_OPERATORS:
                return self._check_unary(node)
            case ast.BinOp() if type(node.op) in ARITHMETIC_OPERATORS:
                return self._check_arithmetic(node)
            case ast.Compare() if not any(isinstance(operator, ast.Is | ast.IsNot) for operator in node.ops):
                return self._check_comparison(node)
            case ast.IfExp():
                return self._check_if_else(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._check_call(name, node.args)
        raise SchemaError(
            f"{ast.unparse(node)[:MAX_QUOTED_LENGTH]} is not part of the rule language, which has + - * / // %, "
            f"comparisons, and, or, not, in, if-else and {', '.join(FUNCTIONS)}."
        )

    def check_assignment(self, statement: ast.stmt) -> tuple[str, ast.expr]:
        """Checks one effect, and returns the path of the variable that it sets and the tree of the new value."""
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id="give" | "take" as name), args=[owner, item], keywords=[])):
                set_path, item_tree = self._check_set_and_item(owner, item)
                return set_path, _call(name, ast.Name(set_path), item_tree)
            case ast.AugAssign(target=target) if _dotted_path(target):
                if self.check(target).type == "set":
                    path = _dotted_path(target)
                    raise SchemaError(f"Change a set with give({path}, item) or take({path}, item).")
                new_value = ast.BinOp(target, statement.op, statement.value)
                return self._check_new_value(_dotted_path(target), new_value)
            case ast.Assign(targets=[only_target]) if _dotted_path(only_target):
                return self._check_new_value(_dotted_path(only_target), statement.value)
        raise SchemaError("An effect is 'name = value', 'name += n', 'name -= n', give(set, item) or take(set, item).")

    def _check_new_value(self, path: str, node: ast.expr) -> tuple[str, ast.expr]:
        target = self._check_variable(path)
        value = self.require(node, target.type)
        if self._variables[path].has_choices:
            _require_choices(value.choices, target)
        return path, value.tree

    def _check_variable(self, path: str) -> TypedNode:
        if path in self._variables:
            variable = self._variables[path]
            return TypedNode(ast.Name(path), variable.type, variable.choices)
        if any(variable.has_choices and path in variable.choices for variable in self._variables.values()):
            raise SchemaError(f"There is no variable '{path}'. For the value, write '{path}' in quotes.")
        raise SchemaError(f"There is no variable '{path}'. {suggest(path, self._variables)}")

    def _check_unary(self, node: ast.UnaryOp) -> TypedNode:
        if isinstance(node.op, ast.Not):
            operand = self.require(node.operand, "bool")
        else:
            operand = self.require(node.operand, *NUMBER_TYPES)
        return TypedNode(ast.UnaryOp(node.op, operand.tree), operand.type)

    def _check_arithmetic(self, node: ast.BinOp) -> TypedNode:
        left = self.require(node.left, *NUMBER_TYPES)
        right = self.require(node.right, *NUMBER_TYPES)
        tree = ast.BinOp(left.tree, node.op, right.tree)
        if isinstance(node.op, ast.Div):
            return TypedNode(tree, "real")
        return TypedNode(tree, _number_type([left, right]))

    def _check_if_else(self, node: ast.IfExp) -> TypedNode:
        if_true = self.check(node.body)
        if_false = self.require(node.orelse, *_comparable_types(if_true.type))
        condition = self.require(node.test, "bool")
        tree = ast.IfExp(condition.tree, if_true.tree, if_false.tree)
        value_type = if_true.type
        if value_type in NUMBER_TYPES:
            value_type = _number_type([if_true, if_false])
        return TypedNode(tree, value_type, if_true.choices + if_false.choices)

    def _check_comparison(self, node: ast.Compare) -> TypedNode:
        """Checks each neighbouring pair in a chain such as `0 < n < 5`."""
        nodes = [node.left, *node.comparators]
        operands = [self.check(operand) for operand in nodes]
        for index, operator in enumerate(node.ops):
            left = operands[index]
            right = operands[index + 1]
            left_types, right_types = _operand_types(operator, left.type)
            _require_type(nodes[index], left, left_types)
            _require_type(nodes[index + 1], right, right_types)
            # A misspelt word would otherwise only make the comparison false for ever.
            if left.is_literal and not right.is_literal:
                _require_choices(left.choices, right)
            if right.is_literal and not left.is_literal:
                _require_choices(right.choices, left)
        first, *others = [operand.tree for operand in operands]
        return TypedNode(ast.Compare(first, node.ops, others), "bool")

    def _check_call(self, name: str, arguments: list[ast.expr]) -> TypedNode:
        match name, arguments:
            case "roll", [ast.Constant(value=int() as sides)] if 2 <= sides <= MAX_DIE_SIDES:
                if not self._allow_dice:
                    message = "Dice can be rolled only in 'do', and in the 'if' of an outcome or after-turn rule."
                    raise SchemaError(message)
                return TypedNode(_call(name, *arguments), "int")
            case ("min" | "max", [_, _, *_]) | ("abs", [_]):
                numbers = [self.require(argument, *NUMBER_TYPES) for argument in arguments]
                trees = [number.tree for number in numbers]
                return TypedNode(_call(name, *trees), _number_type(numbers))
            case "count", [items]:
                return TypedNode(_call(name, self.require(items, "set").tree), "int")
            case "has", [owner, item]:
                set_path, item_tree = self._check_set_and_item(owner, item)
                return TypedNode(ast.Compare(item_tree, [ast.In()], [ast.Name(set_path)]), "bool")
        if name not in FUNCTIONS:
            raise SchemaError(f"There is no function '{name}'. {suggest(name, FUNCTIONS)}")
        raise SchemaError(
            f"Write roll(2 to {MAX_DIE_SIDES}), min(a, b), max(a, b), abs(a), count(set) or has(set, item)."
        )

    def _check_set_and_item(self, owner: ast.expr, item: ast.expr) -> tuple[str, ast.expr]:
        """Checks the arguments of has, give or take, and returns the set's path and the item's tree.

        `thief` stands for `thief.inventory`, and an item needs no quotes.
        """
        set_path = _dotted_path(owner) or ast.unparse(owner)
        if f"{set_path}.inventory" in self._variables:
            set_path = f"{set_path}.inventory"
        typed_set = self.require(ast.Name(set_path), "set")

        if isinstance(item, ast.Name) and (item.id in typed_set.choices or item.id not in self._variables):
            item = ast.Constant(item.id)
        typed_item = self.require(item, "enum")
        _require_choices(typed_item.choices, typed_set)
        return set_path, typed_item.tree


def _dotted_path(node: ast.expr) -> str:
    """Returns a name such as `hatch.state` as one string, or an empty string if the node is anything else."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        prefix = _dotted_path(node.value)
        if prefix:
            return f"{prefix}.{node.attr}"
    return ""


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(func=ast.Name(name), args=list(arguments), keywords=[])


def _is_quoted_word(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _check_number(node: ast.expr, number: float) -> TypedNode:
    if abs(number) > MAX_INT:
        raise SchemaError(f"Numbers go up to {MAX_INT:,}.")
    return TypedNode(node, "int" if isinstance(number, int) else "real")


def _number_type(operands: list[TypedNode]) -> ValueType:
    """Returns the type of a number that is made from these, which is whole only if they all are."""
    if all(operand.type == "int" for operand in operands):
        return "int"
    return "real"


def _comparable_types(value_type: ValueType) -> tuple[ValueType, ...]:
    if value_type in NUMBER_TYPES:
        return NUMBER_TYPES
    return (value_type,)


def _operand_types(operator: ast.cmpop, left_type: ValueType) -> tuple[tuple[ValueType, ...], tuple[ValueType, ...]]:
    """Returns the types that a comparison allows on its left, and on its right."""
    if type(operator) in ORDER_OPERATORS:
        return NUMBER_TYPES, NUMBER_TYPES
    if type(operator) in MEMBERSHIP_OPERATORS:
        return ("enum",), ("set",)
    comparable = _comparable_types(left_type)
    return comparable, comparable


def _require_type(node: ast.expr, typed: TypedNode, allowed_types: tuple[ValueType, ...]) -> None:
    """Raises SchemaError, quoting `node` as it was written, unless it has one of these types."""
    if typed.type in allowed_types:
        return
    actual = _TYPE_DESCRIPTIONS[typed.type]
    expected = _TYPE_DESCRIPTIONS[allowed_types[0]]
    message = f"{ast.unparse(node)} is {actual}, where {expected} is needed."
    if typed.type == "real" and "int" in allowed_types:
        message += " Divide with //."
    raise SchemaError(message)


def _require_choices(words: tuple[str, ...], target: TypedNode) -> None:
    """Raises SchemaError unless every word is one that `target` can be, or can hold."""
    for word in words:
        if word not in target.choices:
            hint = suggest(word, target.choices)
            raise SchemaError(f"{format_literal(word)} is not a value of {ast.unparse(target.tree)}. {hint}")
