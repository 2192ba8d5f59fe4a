package com.example;

final class Entity {
    final long id;

    Entity(long id) {
        this.id = id;
    }
}
