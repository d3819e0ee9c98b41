format: worldstate/world@1
title: The conjuror's box
style: bright stylised 3D game, clean shapes, fixed camera
description: A small stage with a conjuror standing beside a big wooden box.

cast:
  conjuror: a conjuror in a purple coat

state:
  charm: {type: enum, values: [sun, sea], start: sun, hidden: true}
  prize:
    type: enum
    looks:
      none: there is nothing above the box
      ball: there is a red ball above the box
      cube: there is a blue cube above the box

actions:
  whisper:
    does: The conjuror leans over and whispers to the box
    pose: {conjuror: {turn: [18, 70, 0]}}
    do: charm = 'sea' if charm == 'sun' else 'sun'
  tap:
    does: The conjuror taps the box and its lid springs open
    pose: {conjuror: {arms: 95, turn: 70}}
    outcomes:
      - {if: charm == 'sun', do: prize = 'ball'}
      - {do: prize = 'cube'}

endings:
  sunrise: {if: prize == 'ball', says: The sun comes up}
  high_tide: {if: prize == 'cube', says: The tide comes in}

scene:
  sky: "#f3e9d8"
  floor: "#d8d0c2"
  camera: {at: [0.8, 2.3, 6.2], looks_at: [0, 1.15, 0]}
  objects:
    conjuror: {shape: figure, at: [-1.7, 0, 0.3], turn: 35, colour: "#7a4fb0"}
    hat: {shape: cylinder, follows: conjuror, at: [0, 1.62, 0], pivot: [0, -1.62, 0], size: [0.32, 0.3, 0.32], colour: "#34303c"}
    box: {shape: box, at: [0.3, 0, 0], size: [1.4, 1, 1.2], colour: "#b98a54"}
    lid:
      shape: box
      at: [0.3, 1, 0]
      size: [1.5, 0.1, 1.3]
      pivot: [0.75, 0, 0]
      colour: "#96693a"
      when: {if: prize != 'none', turn: [0, 0, -135]}
    # Both are in the box all along; the rule decides which comes out.
    ball:
      {shape: sphere, at: [0.3, 0.05, 0], size: 0.9, colour: "#e3261c", when: {if: prize == 'ball', at: [0.3, 1.45, 0], size: 1.1}}
    cube:
      {shape: box, at: [0.3, 0.05, 0], size: 0.8, turn: 30, colour: "#1f5fe0", when: {if: prize == 'cube', at: [0.3, 1.45, 0], size: 0.95}}
