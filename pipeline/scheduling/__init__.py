"""Orders the stages of many cases, scenes or takes so that the models change places on the GPU as seldom as can be."""
