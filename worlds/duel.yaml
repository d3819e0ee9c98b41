format: worldstate/world@1
title: The gate golem
goal: Bring the golem down before it does the same to you.
style: stylised 3D fighting game, side-on camera, hard noon light
description: A sandy arena before a stone gate, where a knight faces a golem.

cast:
  knight: a knight in blue with a sword and a round shield
  golem: a huge grey stone golem

state:
  knight.hp:
    {type: int, start: 10, min: 0, max: 10, hud: bar, label: Knight, looks: {0: the knight lies on the ground, 1: the knight is on their feet}}
  golem.hp:
    type: int
    start: 12
    min: 0
    max: 12
    hud: bar
    label: Golem
    colour: "#e2583f"
    looks: {0: the golem lies on the ground, 1: the golem is standing}
  knight.inventory: {type: set, values: [potion], start: [potion], hud: list, label: Bag}
  knight.guarding: {type: bool}
  golem.charged:
    {type: bool, looks: {false: the golem's chest is dull, true: the golem's chest glows bright orange}}
  golem.cracked_side: {type: enum, values: [left, right], start: right, hidden: true}

actions:
  strike:
    does: The knight lunges with the sword
    pose: {knight: {at: [0.1, 0, 0], arms: 85}}
    outcomes:
      - {weight: 3, do: golem.hp -= 1 + roll(3), shows: Chips of stone fly}
      - {weight: 1, shows: The blade glances off}
  flank_left:
    does: The knight darts round to strike from the left
    pose: {knight: {at: [1.2, 0, -1.2], turn: 20, arms: 85}}
    camera: wide
    outcomes:
      - {if: golem.cracked_side == 'left', do: [golem.hp -= 5, golem.cracked_side = 'right'], shows: A slab breaks away}
      - {shows: The blade glances off}
  flank_right:
    does: The knight darts round to strike from the right
    pose: {knight: {at: [1.2, 0, 1.2], turn: 160, arms: 85}}
    camera: wide
    outcomes:
      - {if: golem.cracked_side == 'right', do: [golem.hp -= 5, golem.cracked_side = 'left'], shows: A slab breaks away}
      - {shows: The blade glances off}
  guard:
    does: The knight raises the shield
    do: knight.guarding = true
    camera: rest
    pose: {shield: {at: [0, 1.2, 0.45]}}
  drink:
    does: The knight drinks the potion
    when: has(knight, potion) and knight.hp < 10
    do: [take(knight, potion), knight.hp += 5]
    pose: {knight: {arms: 140}}

opponents:
  golem:
    actions:
      slam:
        does: The golem brings both fists down
        when: golem.charged
        do: golem.charged = false
        pose: {golem: {at: [0.2, 0, 0], arms: 120}}
        outcomes:
          - {if: knight.guarding, shows: The shield takes the blow}
          - {do: knight.hp -= 5, shows: The knight is thrown back}
      swipe:
        does: The golem swings an arm
        weight: 2
        pose: {golem: {at: [0.5, 0, 0], arms: 70}}
        outcomes:
          - {if: knight.guarding, shows: The shield takes the blow}
          - {do: knight.hp -= roll(2), shows: The knight staggers}
      gather:
        does: The golem gathers its strength
        weight: 1
        do: golem.charged = true

rules:
  shield_drops: {if: knight.guarding, do: knight.guarding = false}

endings:
  victory: {if: golem.hp == 0, says: The gate is yours}
  defeat: {if: knight.hp == 0, says: The gate stays shut}

scene:
  sky: "#7fb4e6"
  floor: "#dab983"
  camera: {at: [0, 2.2, 8.2], looks_at: [0, 1.2, 0]}
  moves:
    wide: {orbit: -25}
  objects:
    knight:
      {shape: figure, at: [-1.8, 0, 0], turn: 80, colour: "#3568c9", when: {if: knight.hp == 0, at: [-1.8, 0.2, 0], turn: [-88, 80, 0]}}
    sword: {shape: box, follows: knight, at: [-0.34, 0.75, 0.2], size: [0.05, 1, 0.1], turn: [40, 0, 0], colour: "#e8edf2", visible: knight.hp > 0}
    shield: {shape: cylinder, follows: knight, at: [0.3, 0.85, 0.25], size: [0.7, 0.06, 0.7], turn: [90, 0, 0], colour: "#d9a62e", visible: knight.hp > 0}
    golem:
      {shape: figure, at: [1.8, 0, 0], size: 2.8, turn: -70, colour: "#8d9096", head: "#a2a5ab", when: {if: golem.hp == 0, at: [1.5, 0.3, 0], turn: [-88, -80, 0]}}
    core:
      shape: sphere
      follows: golem
      at: [0, 1.5, 0.2]
      size: 0.42
      colour: "#55585f"
      visible: golem.hp > 0
      when: {if: golem.charged, size: 0.55, colour: "#ff8a1e", glow: true}
    pillar_left: &pillar {shape: cylinder, at: [-2, 0, -4], size: [0.9, 3.4, 0.9], colour: "#cfc6b4"}
    pillar_right: {<<: *pillar, at: [2, 0, -4]}
    lintel: {shape: box, at: [0, 3.4, -4], size: [5.4, 0.6, 1.1], colour: "#bfb5a1"}
    gate: {shape: box, at: [0, 0, -4.2], size: [3.2, 3.4, 0.2], colour: "#6d4a2c", when: {if: golem.hp == 0, at: [0, -3.3, -4.2]}}
    wall_left: &wall {shape: box, at: [-7.4, 0, -4.2], size: [10, 1.8, 0.6], colour: "#c2ad8a"}
    wall_right: {<<: *wall, at: [7.4, 0, -4.2]}
