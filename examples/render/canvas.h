/* Soft discs, drawn with OpenGL and no window. Places run from -1 to 1, and colours from 0 to 1. */
#ifndef CANVAS_H
#define CANVAS_H

#include <stdbool.h>

enum { CANVAS_SIDE = 512 };

/* Makes an OpenGL context current. False if the system has none to give. */
bool canvas_open(void);
void canvas_close(void);

void canvas_clear(const float color[3]);
void canvas_disc(const float place_and_radius[3], const float color[3]);

/* Lets the GPU run no more than one frame behind, as a swap would. */
void canvas_present(void);

/* As a PPM file. */
bool canvas_save(const char *path);

#endif
