"""The Stateful Harness: a game engine whose rules decide what each shot of a video must show.

A *world* is a YAML file of variables, actions and endings (`schema`, `loading`). The *ledger* holds the current value
of every variable. A *turn* runs one action's rules on the ledger (`rules`, `turns`), and is then compiled into the
prompts and checks for one shot (`compile`). A *game* is the log of the turns so far (`game`).
"""
