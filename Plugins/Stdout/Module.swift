// The sink Stdout.
