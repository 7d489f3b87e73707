darter_add_layers(cpu)
