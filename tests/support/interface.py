"""Describes the package's Python names, commands and JSON as plain data, and compares two such descriptions.

A description maps the name of each thing to its parts, such as {"parameters": ["path", "count"]}.
"""

import dataclasses
import inspect
import pkgutil
import typing

from pydantic import BaseModel

KEYWORD_ONLY = "*"
"""In a list of parameters, as in Python, those after this are given by keyword."""

_LIBRARY_BASES = (BaseModel, typing.Protocol, typing.Generic)
_PLAIN_TYPES = (type(None), bool, int, float, str, tuple)


def describe_python(dotted_names):
    """Describes each of these functions, classes, methods, type aliases and constants that still exists."""
    descriptions = {}
    for name in dotted_names:
        try:
            target = pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            continue
        descriptions[name] = _describe_object(target)
    return descriptions


def _describe_object(target):
    if typing.get_origin(target) is typing.Literal:
        return {"values": sorted(typing.get_args(target))}
    if inspect.isroutine(target):
        return {"parameters": _parameters(target)}
    if not inspect.isclass(target) or not target.__module__.startswith("worldstate"):
        return {}

    description = {"members": public_members(target)}
    if issubclass(target, BaseModel):
        description["fields"] = list(target.model_fields)
        description["required"] = sorted(name for name, field in target.model_fields.items() if field.is_required())
    elif typing.Protocol not in target.__bases__:
        description["parameters"] = _parameters(target)
    if dataclasses.is_dataclass(target):
        description["fields"] = [field.name for field in dataclasses.fields(target)]
    return description


def public_members(cls):
    """Returns the names of a class's methods and properties, without those that pydantic gives every model."""
    inherited = {name for base in _LIBRARY_BASES for name in dir(base)}
    return [name for name in dir(cls) if not name.startswith("_") and name not in inherited]


def _parameters(function):
    """Returns the parameters as they would be written. A default that is not a plain value is written as '...'."""
    written = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self":
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and KEYWORD_ONLY not in written:
            written.append(KEYWORD_ONLY)
        if parameter.default is parameter.empty:
            written.append(str(parameter.replace(annotation=parameter.empty)))
        elif isinstance(parameter.default, _PLAIN_TYPES):
            written.append(f"{parameter.name}={parameter.default!r}")
        else:
            written.append(f"{parameter.name}=...")
    return written


def describe_commands(command, path="worldstate"):
    """Describes each command under a Click group, each of its options, and each of its arguments by position."""
    if hasattr(command, "commands"):
        descriptions = {}
        for name, subcommand in command.commands.items():
            descriptions.update(describe_commands(subcommand, f"{path} {name}"))
        return descriptions

    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    descriptions = {}
    required = []
    for position, argument in enumerate(arguments, start=1):
        label = argument.metavar or argument.name.upper()
        descriptions[f"{path} argument {position}"] = {"name": label, **_describe_value(argument)}
        if argument.required:
            required.append(f"argument {position}")
    for option in options:
        flags = sorted([*option.opts, *option.secondary_opts])
        for flag in option.opts:
            if flag.startswith("--"):
                descriptions[f"{path} {flag}"] = {"flags": flags, **_describe_value(option)}
        if option.required:
            required.append(option.opts[0])
    return {path: {"required": sorted(required)}, **descriptions}


def _describe_value(parameter):
    description = {}
    if not parameter.required:
        description["default"] = str(parameter.default).replace("\\", "/")
    if parameter.multiple or parameter.nargs == -1:
        description["repeats"] = True
    if parameter.envvar:
        description["envvar"] = parameter.envvar
    # Newer versions of Typer have a type descriptor in place of Click's type.
    value_type = parameter.type_descriptor if hasattr(parameter, "type_descriptor") else parameter.type
    choices = getattr(value_type, "choices", None)
    if choices:
        description["values"] = sorted(choices)
    return description


def describe_formats():
    """Describes the keys of every model whose `format` field names a format. Their modules must be imported already."""
    descriptions = {}
    for model in _subclasses(BaseModel):
        field = model.model_fields.get("format")
        if field is None or not model.__module__.startswith("worldstate"):
            continue
        for format_name in typing.get_args(field.annotation):
            schema = model.model_json_schema()
            _SchemaWalker(schema.get("$defs", {}), descriptions).walk(schema, format_name)
    return dict(sorted(descriptions.items()))


def _subclasses(cls):
    for subclass in cls.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


class _SchemaWalker:
    """Notes the keys at each place in a JSON schema. Places are paths, so renaming a class changes nothing."""

    def __init__(self, definitions, descriptions):
        self._definitions = definitions
        self._descriptions = descriptions

    def walk(self, schema, path, ancestors=()):
        if "$ref" in schema:
            self._follow(schema["$ref"].rpartition("/")[2], path, ancestors)
        for choice in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
            self.walk(choice, path, ancestors)
        for item in [schema.get("items"), *schema.get("prefixItems", ())]:
            if isinstance(item, dict):
                self.walk(item, f"{path}[]", ancestors)
        for value in [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]:
            if isinstance(value, dict):
                self.walk(value, f"{path}.*", ancestors)
        if "enum" in schema:
            _add(self._descriptions, path, "values", sorted(schema["enum"]))
        if "properties" in schema:
            self._walk_object(schema["properties"], path, ancestors)

    def _follow(self, name, path, ancestors):
        definition = self._definitions[name]
        nested_format = definition.get("properties", {}).get("format", {}).get("const")
        if nested_format:  # It is described once, under its own name.
            _add(self._descriptions, path, "values", [nested_format])
        elif name not in ancestors:
            self.walk(definition, path, (*ancestors, name))

    def _walk_object(self, properties, path, ancestors):
        # The members of a union are told apart by a key that has one value, as in "op": "move".
        for key, value in properties.items():
            if "const" in value and key != "format":
                path += f"({key}={value['const']})"
        _add(self._descriptions, path, "keys", properties)
        for key, value in properties.items():
            self.walk(value, f"{path}.{key}", ancestors)


def describe_documents(documents):
    """Describes the keys at each place in some JSON documents, which are given by name."""
    descriptions = {}

    def walk(value, path):
        if isinstance(value, list):
            for item in value:
                walk(item, f"{path}[]")
        elif isinstance(value, dict) and value:
            _add(descriptions, path, "keys", value)
            for key, member in value.items():
                walk(member, f"{path}.{key}")

    for name, document in documents.items():
        walk(document, f"{name}: $")
    return descriptions


def _add(descriptions, name, part, items):
    known = descriptions.setdefault(name, {}).setdefault(part, [])
    known.extend(item for item in items if item not in known)


def breaks(released, current):
    """Returns a line for each way in which `current` would break someone who relies on `released`."""
    lines = []
    for name, released_parts in released.items():
        if name not in current:
            lines.append(f"{name} is gone")
            continue
        for part, old in released_parts.items():
            new = current[name].get(part)
            if new is None or not _is_compatible(part, old, new):
                lines.append(f"{name}: {part} {old} became {new}")
    return lines


def _is_compatible(part, old, new):
    if part == "parameters":
        return _accepts_the_same_calls(old, new)
    if part == "required":
        return set(new) <= set(old)
    if part == "values":
        return set(old) <= set(new)
    if isinstance(old, list):
        return [item for item in new if item in old] == old
    return old == new


def _accepts_the_same_calls(old, new):
    """Parameters keep their names, places and defaults. New ones come last, and can be left out."""
    old_positional = old[: old.index(KEYWORD_ONLY)] if KEYWORD_ONLY in old else old
    old_names = [_name(parameter) for parameter in old]
    new_names = [_name(parameter) for parameter in new]
    if new_names[: len(old_positional)] != old_names[: len(old_positional)]:
        return False
    if set(old_names) - set(new_names) - {KEYWORD_ONLY}:
        return False
    if any("=" in parameter and parameter not in new for parameter in old):
        return False
    added = [parameter for parameter in new if _name(parameter) not in old_names]
    return all("=" in parameter or parameter.startswith("*") for parameter in added)


def _name(parameter):
    return parameter.partition("=")[0]
