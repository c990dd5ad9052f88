// The module Control.
