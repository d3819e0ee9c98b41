format: worldstate/world@1
title: The dark lighthouse
goal: Light the lamp on the cliff before night falls.
style: stylised 3D adventure game, soft evening light, medium-wide camera

cast:
  keeper: a young lighthouse keeper in a yellow raincoat

places:
  harbour: a small harbour with a wooden jetty, crates and a fisherman's hut
  wood: a clearing in a pine wood, with an iron-bound chest and a camp fire
  cliff: a grassy clifftop with a red and white lighthouse

state:
  place: {hud: text}
  stamina:
    type: int
    start: 8
    min: 0
    max: 10
    hud: bar
    looks: {0: the keeper is stooped with tiredness, 3: the keeper stands upright}
  daylight: {type: int, start: 12, min: 0, max: 12, hud: bar, colour: "#f2b544"}
  keeper.inventory:
    type: set
    values: [key, oil]
    label: Bag
    hud: list
    looks: {oil: the keeper carries a red oil can}
  key_in: {type: enum, values: [crate, net, nowhere], start: crate, hidden: true}
  crate:
    type: enum
    place: harbour
    looks: {shut: the big crate is shut, open: the big crate stands open}
  chest:
    type: enum
    place: wood
    looks: {locked: the chest is shut, open: the chest is open}
  lamp.lit:
    type: bool
    place: cliff
    looks: {false: the top of the lighthouse is dark, true: a bright yellow light shines on top of the lighthouse}

actions:
  search_net:
    does: The keeper shakes out the fishing net
    when: place == 'harbour' and stamina >= 1
    do: stamina -= 1
    pose: {keeper: {at: [-1.6, 0, 1.3], turn: -110, arms: 60}}
    outcomes:
      - if: key_in == 'net'
        do: [give(keeper, key), key_in = 'nowhere']
        shows: A brass key drops out
      - shows: Only seaweed falls from it
  open_crate:
    does: The keeper prises the crate open
    when: place == 'harbour' and crate == 'shut' and stamina >= 2
    do: [stamina -= 2, crate = 'open']
    camera: closer
    pose: {keeper: {at: [0.9, 0, 0.7], turn: 110, arms: 80}}
    outcomes:
      - if: key_in == 'crate'
        do: [give(keeper, key), key_in = 'nowhere']
        shows: A brass key glints inside
      - shows: It holds nothing but straw
  go_to_wood:
    does: The keeper walks into the clearing
    when: place != 'wood' and stamina >= 2
    do: [place = 'wood', stamina -= 2]
    camera: around
    pose: {keeper: {at: [0.4, 0, 0.6], turn: 100}}
  go_to_harbour:
    does: The keeper walks back down to the harbour
    when: place == 'wood' and stamina >= 1
    do: [place = 'harbour', stamina -= 1]
  unlock_chest:
    does: The keeper kneels at the chest and tries the lock
    when: place == 'wood' and chest == 'locked'
    pose: {keeper: {at: [1, 0, 0.5], turn: [15, 115, 0], arms: 70}}
    outcomes:
      - if: has(keeper, key)
        do: [chest = 'open', take(keeper, key), give(keeper, oil)]
        shows: The lid swings up
      - shows: The lock will not turn
  rest:
    does: The keeper warms up by the fire
    when: place == 'wood' and stamina < 10
    refusal: There is no fire here, or no need for one.
    do: stamina += 5
    camera: rest
    pose: {keeper: {at: [-0.9, 0, 1], turn: -80, arms: 55}}
  climb_cliff:
    does: The keeper reaches the top of the cliff path
    when: place == 'wood' and stamina >= 6
    do: [place = 'cliff', stamina -= 6]
    camera: around
  light_lamp:
    does: The keeper throws the lever at the foot of the lighthouse
    when: place == 'cliff'
    camera: skyward
    pose: {keeper: {at: [0.9, 0, 0], turn: 130, arms: 120}}
    outcomes:
      - if: has(keeper, oil)
        do: [lamp.lit = true, take(keeper, oil)]
      - shows: The dry wick only smokes
  wait:
    does: The keeper looks out at the evening sky
    pose: {keeper: {turn: 160}}

rules:
  dusk: {do: daylight -= 1}

endings:
  ships_saved: {if: lamp.lit, says: The ships find the harbour}
  nightfall: {if: daylight == 0, says: Night falls on a dark coast}

scene:
  camera: {at: [0.5, 3, 9], looks_at: [0, 1, 0]}
  moves:
    closer: {zoom: 1.25, orbit: 12}
    around: {orbit: -20}
    skyward: {at: [-1.5, 2, 11], looks_at: [0.6, 2.2, -1]}
  objects:
    keeper:
      {shape: figure, at: [-0.4, 0, 0.8], turn: 25, colour: "#f2c230", when: {if: stamina < 3, turn: [14, 25, 0]}}
    oil_can:
      shape: cylinder
      follows: keeper
      at: [0.42, 0.36, 0.12]
      size: [0.26, 0.36, 0.26]
      colour: "#d8382c"
      visible: has(keeper, oil)
    key:
      shape: box
      follows: keeper
      at: [-0.36, 0.6, 0.2]
      size: [0.08, 0.08, 0.36]
      colour: gold
      glow: true
      visible: has(keeper, key)
  places:
    harbour:
      sky: "#8fc1ea"
      floor: "#dcc79c"
      objects:
        sea: {shape: box, at: [0, 0, -42.5], size: [200, 0.04, 80], colour: "#3d8fc4", glow: true}
        jetty: {shape: box, at: [0.4, 0, -4.5], size: [1.6, 0.2, 6], colour: "#9a7248"}
        post_left: {shape: cylinder, at: [-0.45, 0, -1.8], size: [0.22, 0.8, 0.22], colour: "#6d4f30"}
        post_right: {shape: cylinder, at: [1.25, 0, -1.8], size: [0.22, 0.8, 0.22], colour: "#6d4f30"}
        hull: {shape: sphere, at: [3.6, -0.4, -5], size: [3, 1, 1.2], colour: "#c9503e"}
        mast: {shape: cylinder, at: [3.6, 0.4, -5], size: [0.1, 2.4, 0.1], colour: "#f1e6d0"}
        sail: {shape: box, at: [4.15, 1, -5], size: [1, 1.6, 0.04], colour: "#fffaf0", glow: true}
        hut: {shape: box, at: [-3.9, 0, -1], size: [2.2, 1.8, 2], colour: "#4f8a8b"}
        roof: {shape: box, at: [-3.9, 1.02, -1], size: [1.56, 1.56, 1.96], pivot: [0, 0.78, 0], turn: [0, 0, 45], colour: "#a8503c"}
        door: {shape: box, at: [-3.9, 0, 0], size: [0.7, 1.3, 0.08], colour: "#33424a"}
        net: {shape: sphere, at: [-2.5, -0.2, 1.2], size: [1.3, 0.6, 1], colour: "#6b8f71"}
        crate: {shape: box, at: [2, 0, 0.3], size: [1.1, 0.9, 1], colour: "#bd8b4e"}
        crate_lid:
          shape: box
          at: [2, 0.9, 0.3]
          size: [1.2, 0.08, 1.1]
          pivot: [0, 0, -0.55]
          colour: "#946634"
          when: {if: crate == 'open', turn: [-105, 0, 0]}
        barrel: {shape: cylinder, at: [3.2, 0, 0.9], size: [0.7, 0.9, 0.7], colour: "#7d5a3c"}
    wood:
      sky: "#e8c9a0"
      floor: "#6f9b58"
      objects:
        trunk_1: &trunk {shape: cylinder, at: [-3.6, 0, -2], size: [0.4, 1.4, 0.4], colour: "#6a4a30"}
        crown_1: &crown {shape: sphere, follows: trunk_1, at: [0, 1.1, 0], size: [1.9, 2.9, 1.9], colour: "#2f6f48"}
        trunk_2: {<<: *trunk, at: [-1.2, 0, -3.8]}
        crown_2: {<<: *crown, follows: trunk_2, colour: "#3f8350"}
        trunk_3: {<<: *trunk, at: [1.8, 0, -3.2]}
        crown_3: {<<: *crown, follows: trunk_3}
        trunk_4: {<<: *trunk, at: [4.4, 0, -1.6]}
        crown_4: {<<: *crown, follows: trunk_4, colour: "#3f8350"}
        hearth: {shape: cylinder, at: [-2, 0, 1.1], size: [1, 0.14, 1], colour: "#77736c"}
        fire: {shape: sphere, at: [-2, 0.05, 1.1], size: [0.5, 0.8, 0.5], colour: "#ff8a24", glow: true}
        rock: {shape: sphere, at: [3.6, -0.25, 1.4], size: [1.2, 0.9, 1], colour: "#93969a"}
        chest: {shape: box, at: [2, 0, 0], size: [1.2, 0.6, 0.8], colour: "#7c4526"}
        chest_lid:
          shape: box
          at: [2, 0.6, 0]
          size: [1.26, 0.2, 0.86]
          pivot: [0, 0, -0.43]
          colour: "#9a5a30"
          when: {if: chest == 'open', turn: [-100, 0, 0]}
        lock: {shape: box, at: [2, 0.36, 0.42], size: [0.18, 0.22, 0.06], colour: gold}
    cliff:
      sky: "#44508f"
      floor: "#5d8a66"
      camera: {at: [0.5, 2.6, 10.5], looks_at: [0.3, 1.7, 0]}
      objects:
        sea: {shape: box, at: [0, 0, -45], size: [200, 0.04, 80], colour: "#2b4a80", glow: true}
        tower: {shape: cylinder, at: [2.2, 0, -1.2], size: [1.6, 3.5, 1.6], colour: "#f4efe6"}
        band_low: {shape: cylinder, at: [2.2, 0.8, -1.2], size: [1.64, 0.7, 1.64], colour: "#cf4036"}
        band_high: {shape: cylinder, at: [2.2, 2.2, -1.2], size: [1.64, 0.7, 1.64], colour: "#cf4036"}
        gallery: {shape: cylinder, at: [2.2, 3.5, -1.2], size: [2.1, 0.14, 2.1], colour: "#3a3d48"}
        lamp:
          shape: sphere
          at: [2.2, 3.55, -1.2]
          size: 1
          colour: "#454a5c"
          when: {if: lamp.lit, size: 1.25, colour: "#ffe45c", glow: true}
        beam:
          shape: sphere
          at: [-2.4, 3.95, -1.2]
          size: [8.6, 0.45, 0.45]
          colour: "#fff3ae"
          glow: true
          visible: lamp.lit
        boulder: {shape: sphere, at: [-3, -0.3, -0.6], size: [1.8, 1.2, 1.4], colour: "#8b8f99"}
        stone: {shape: sphere, at: [4.3, -0.2, 0.8], size: [1, 0.7, 0.9], colour: "#8b8f99"}
