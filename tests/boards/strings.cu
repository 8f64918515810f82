#include <stdio.h>
#include <string>
#include <vector>

__global__ void idle() {}

// Kernelpad reads the standard containers itself, but only a call could index this.
struct Digits { int all[2]; int &operator[](int at) { return all[at]; } } digits;

int length(const std::string &text)
{
    int count = text.size();
    count += text[0] == '-' || digits[0];
    return count;
}

int main(int, char **arguments)
{
    std::string word = arguments[1];
    std::vector<int> sizes(2, 21);
    sizes[1] = length(word);
    printf("<%s> has %d bytes\n", word.c_str(), sizes[1]);
    return 7;
}
