#include <stdio.h>
#include <string>
#include <vector>

__global__ void idle() {}

int length(const std::string &text)
{
    int count = text.size();
    count += text[0] == '-';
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
