// kernelpad_printf without variadic templates: an overload for each of CUDA's 0 to 32 arguments.
#define KERNELPAD_TYPE(n) , class T##n
#define KERNELPAD_PARAMETER(n) , T##n value##n
#define KERNELPAD_ADD(n) arguments.add(value##n);

#define KERNELPAD_2_TO_1(each)
#define KERNELPAD_2_TO_2(each) KERNELPAD_2_TO_1(each) each(2)
#define KERNELPAD_2_TO_3(each) KERNELPAD_2_TO_2(each) each(3)
#define KERNELPAD_2_TO_4(each) KERNELPAD_2_TO_3(each) each(4)
#define KERNELPAD_2_TO_5(each) KERNELPAD_2_TO_4(each) each(5)
#define KERNELPAD_2_TO_6(each) KERNELPAD_2_TO_5(each) each(6)
#define KERNELPAD_2_TO_7(each) KERNELPAD_2_TO_6(each) each(7)
#define KERNELPAD_2_TO_8(each) KERNELPAD_2_TO_7(each) each(8)
#define KERNELPAD_2_TO_9(each) KERNELPAD_2_TO_8(each) each(9)
#define KERNELPAD_2_TO_10(each) KERNELPAD_2_TO_9(each) each(10)
#define KERNELPAD_2_TO_11(each) KERNELPAD_2_TO_10(each) each(11)
#define KERNELPAD_2_TO_12(each) KERNELPAD_2_TO_11(each) each(12)
#define KERNELPAD_2_TO_13(each) KERNELPAD_2_TO_12(each) each(13)
#define KERNELPAD_2_TO_14(each) KERNELPAD_2_TO_13(each) each(14)
#define KERNELPAD_2_TO_15(each) KERNELPAD_2_TO_14(each) each(15)
#define KERNELPAD_2_TO_16(each) KERNELPAD_2_TO_15(each) each(16)
#define KERNELPAD_2_TO_17(each) KERNELPAD_2_TO_16(each) each(17)
#define KERNELPAD_2_TO_18(each) KERNELPAD_2_TO_17(each) each(18)
#define KERNELPAD_2_TO_19(each) KERNELPAD_2_TO_18(each) each(19)
#define KERNELPAD_2_TO_20(each) KERNELPAD_2_TO_19(each) each(20)
#define KERNELPAD_2_TO_21(each) KERNELPAD_2_TO_20(each) each(21)
#define KERNELPAD_2_TO_22(each) KERNELPAD_2_TO_21(each) each(22)
#define KERNELPAD_2_TO_23(each) KERNELPAD_2_TO_22(each) each(23)
#define KERNELPAD_2_TO_24(each) KERNELPAD_2_TO_23(each) each(24)
#define KERNELPAD_2_TO_25(each) KERNELPAD_2_TO_24(each) each(25)
#define KERNELPAD_2_TO_26(each) KERNELPAD_2_TO_25(each) each(26)
#define KERNELPAD_2_TO_27(each) KERNELPAD_2_TO_26(each) each(27)
#define KERNELPAD_2_TO_28(each) KERNELPAD_2_TO_27(each) each(28)
#define KERNELPAD_2_TO_29(each) KERNELPAD_2_TO_28(each) each(29)
#define KERNELPAD_2_TO_30(each) KERNELPAD_2_TO_29(each) each(30)
#define KERNELPAD_2_TO_31(each) KERNELPAD_2_TO_30(each) each(31)
#define KERNELPAD_2_TO_32(each) KERNELPAD_2_TO_31(each) each(32)

#define KERNELPAD_OVERLOAD(n)                                                        \
    template <class T1 KERNELPAD_2_TO_##n(KERNELPAD_TYPE)>                           \
    KERNELPAD_PRINTF, T1 value1 KERNELPAD_2_TO_##n(KERNELPAD_PARAMETER))             \
    {                                                                                \
        kernelpad::Arguments<n> arguments;                                           \
        KERNELPAD_ADD(1) KERNELPAD_2_TO_##n(KERNELPAD_ADD) return KERNELPAD_SEND;    \
    }

KERNELPAD_PRINTF)
{
    kernelpad::Arguments<0> arguments;
    return KERNELPAD_SEND;
}

KERNELPAD_OVERLOAD(1) KERNELPAD_OVERLOAD(2) KERNELPAD_OVERLOAD(3) KERNELPAD_OVERLOAD(4)
KERNELPAD_OVERLOAD(5) KERNELPAD_OVERLOAD(6) KERNELPAD_OVERLOAD(7) KERNELPAD_OVERLOAD(8)
KERNELPAD_OVERLOAD(9) KERNELPAD_OVERLOAD(10) KERNELPAD_OVERLOAD(11) KERNELPAD_OVERLOAD(12)
KERNELPAD_OVERLOAD(13) KERNELPAD_OVERLOAD(14) KERNELPAD_OVERLOAD(15) KERNELPAD_OVERLOAD(16)
KERNELPAD_OVERLOAD(17) KERNELPAD_OVERLOAD(18) KERNELPAD_OVERLOAD(19) KERNELPAD_OVERLOAD(20)
KERNELPAD_OVERLOAD(21) KERNELPAD_OVERLOAD(22) KERNELPAD_OVERLOAD(23) KERNELPAD_OVERLOAD(24)
KERNELPAD_OVERLOAD(25) KERNELPAD_OVERLOAD(26) KERNELPAD_OVERLOAD(27) KERNELPAD_OVERLOAD(28)
KERNELPAD_OVERLOAD(29) KERNELPAD_OVERLOAD(30) KERNELPAD_OVERLOAD(31) KERNELPAD_OVERLOAD(32)
