format: worldstate/world@1
title: An evening at the teahouse
goal: Win the potter's heart before the ferry leaves.
style: warm hand-painted animation, medium shot

cast:
  traveller: a traveller in a green jacket
  potter: a potter in a rust-red apron

places:
  teahouse: a quiet teahouse with a low table and a paper lantern
  bridge: a wooden footbridge over a stream at dusk

state:
  affection: {type: int, start: 3, min: 0, max: 10, hud: bar, colour: "#f0709a"}
  time: {type: int, start: 8, min: 0, max: 8, hud: bar, label: Time, colour: "#f2b544"}
  likes: {type: enum, values: [tulips, irises], start: irises, hidden: true}
  asked: {type: bool, hidden: true}
  gift_given: {type: bool}
  answer: {type: enum, values: [unasked, yes, no], hidden: true}
  mood:
    type: enum
    hud: text
    looks:
      calm: the potter looks calm
      glad: the potter is smiling
      hurt: the potter has turned away
  # The video model decides this one: whatever a clip shows is taken into the ledger.
  lantern:
    type: enum
    place: teahouse
    observed: true
    looks: {lit: the paper lantern is glowing, dark: the paper lantern is dark}

actions:
  ask_about_work:
    does: The traveller asks about the potter's work
    says: [what are you making, tell me about your pots]
    pose: {traveller: {arms: 35}}
    outcomes:
      - if: not asked
        do: [asked = true, affection += 2, mood = 'glad']
        shows: The potter sketches a tall flower in the air
      - do: mood = 'calm'
        shows: The potter shrugs
  give_tulips:
    does: The traveller offers a bunch of tulips
    says: [these tulips are for you]
    when: not gift_given
    refusal: You had only the one gift.
    do: gift_given = true
    pose: &offering {traveller: {arms: 80}, flowers: {visible: true, colour: "#e8453c"}}
    outcomes:
      - {if: likes == 'tulips', do: [affection += 3, mood = 'glad']}
      - {do: mood = 'calm', shows: The potter sets the flowers aside}
  give_irises:
    does: The traveller offers a bunch of irises
    says: [these irises are for you]
    when: not gift_given
    refusal: You had only the one gift.
    do: gift_given = true
    pose: {<<: *offering, flowers: {visible: true}}
    outcomes:
      - {if: likes == 'irises', do: [affection += 3, mood = 'glad']}
      - {do: mood = 'calm', shows: The potter sets the flowers aside}
  insult:
    does: The traveller says something unkind
    says: [your pots are ugly]
    do: [affection -= 2, mood = 'hurt']
  apologise:
    does: The traveller bows and says sorry
    says: [I am sorry, sorry]
    when: mood == 'hurt'
    refusal: There is nothing to forgive.
    do: [affection += 1, mood = 'calm']
    pose: {traveller: {turn: [30, 70, 0]}}
  walk:
    does: The two go for a walk and stop on the bridge
    says: [shall we go for a walk]
    when: place == 'teahouse' and mood != 'hurt'
    do: [place = 'bridge', affection += 1]
    camera: drift
  confess:
    does: The traveller confesses to being in love
    says: [I love you]
    camera: close
    pose: {traveller: {arms: 60}}
    outcomes:
      - if: affection >= 8 and place == 'bridge'
        do: [answer = 'yes', mood = 'glad']
        shows: The potter steps closer and takes the traveller's hands
      - do: [answer = 'no', mood = 'hurt']

rules:
  time_passes: {do: time -= 1}

endings:
  together: {if: answer == 'yes', says: You stay for the spring}
  too_soon: {if: answer == 'no', says: It was too soon}
  shown_the_door: {if: affection == 0, says: The potter has work to do}
  parting: {if: time == 0, says: The ferry will not wait}

scene:
  camera: {at: [0, 1.9, 6], looks_at: [0, 1, 0]}
  moves:
    close: {zoom: 1.3}
    drift: {orbit: 18}
  objects:
    traveller: {shape: figure, at: [-1.1, 0, 0.3], turn: 70, colour: "#4c8f5c"}
    potter:
      shape: figure
      at: [1.7 - affection * 0.1, 0, 0.3]
      turn: -70
      colour: "#b5532f"
      when:
        - {if: mood == 'hurt', turn: 120}
        - {if: mood == 'glad', arms: 25}
        - {if: answer == 'yes', at: [-0.2, 0, 0.3], arms: 60}
    flowers: {shape: sphere, follows: traveller, at: [0, 1.1, 0.65], size: 0.32, colour: "#6a55d8", visible: false}
  places:
    teahouse:
      floor: "#c9b47c"
      objects:
        wall: {shape: box, at: [0, 0, -2.4], size: [16, 5, 0.2], colour: "#f3e2c0"}
        window: {shape: cylinder, at: [-2.2, 1.7, -2.3], size: [1.5, 0.04, 1.5], turn: [90, 0, 0], colour: "#6f86b8", glow: true}
        shelf: {shape: box, at: [2.7, 1.3, -2.1], size: [2, 0.08, 0.5], colour: "#6b452b"}
        vase: {shape: sphere, at: [2.3, 1.36, -2.1], size: [0.36, 0.5, 0.36], colour: "#4e8fa0"}
        jar: {shape: cylinder, at: [3.1, 1.38, -2.1], size: [0.3, 0.4, 0.3], colour: "#c9794a"}
        table: {shape: cylinder, at: [0, 0, -0.7], size: [1.5, 0.45, 1.2], colour: "#6b452b"}
        teapot: {shape: sphere, at: [0, 0.43, -0.7], size: [0.4, 0.32, 0.4], colour: "#e9ede6"}
        cord: {shape: cylinder, at: [0.3, 2.6, -1], size: [0.02, 2, 0.02], colour: "#40342c", glow: true}
        lantern:
          shape: sphere
          at: [0.3, 2, -1]
          size: [0.6, 0.7, 0.6]
          colour: "#ffb347"
          glow: true
          when: {if: lantern == 'dark', colour: "#7d6a55"}
    bridge:
      sky: "#d98c7a"
      floor: "#63875c"
      objects:
        stream: {shape: box, at: [0, 0, -10], size: [5, 0.01, 40], colour: "#5d86b5", glow: true}
        deck: {shape: box, at: [0, 0, 0.2], size: [6.6, 0.05, 1.8], colour: "#a87848"}
        rail: {shape: box, at: [0, 0.85, -0.65], size: [6.6, 0.1, 0.1], colour: "#b23c30"}
        post_1: &post {shape: cylinder, at: [-3, 0, -0.65], size: [0.16, 1.1, 0.16], colour: "#b23c30"}
        post_2: {<<: *post, at: [0.2, 0, -0.65]}
        post_3: {<<: *post, at: [3, 0, -0.65]}
        trunk: {shape: cylinder, at: [4, 0, -4], size: [0.4, 1.8, 0.4], colour: "#5b4030"}
        blossom: {shape: sphere, at: [4, 1.5, -4], size: [3, 2, 3], colour: "#f3b6c8"}
