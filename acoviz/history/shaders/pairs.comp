#version 460
#extension GL_KHR_shader_subgroup_quad : require
// All lanes fetch their neighbour's value; only the even ones go on to add it.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float mine = values[i];
    float neighbours = subgroupQuadSwapHorizontal(mine);
    if (i % 2 == 0)
        values[i] = neighbours + mine;
}
